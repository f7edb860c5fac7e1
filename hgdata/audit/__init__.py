"""Look at datasets without changing them: faults, leaks, figures and differences."""
