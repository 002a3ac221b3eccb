"""What every command shares: verbs, options, input and output, errors and exit codes."""
