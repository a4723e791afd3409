"""The command line: arguments, progress and printing. Numeric libraries load only when needed."""
