description: Every gesture but the Signal for Help, for pretraining.
drop: [signal]
