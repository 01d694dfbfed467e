"""The stand-in programs. Each has main(arguments), which returns the exit status."""
