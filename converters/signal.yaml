description: The Signal for Help against every other gesture.
rename:
  "*": no_signal
order: [no_signal, signal]
