"""The learned model: what it keeps, how it is built and calibrated, and how it recognises."""
