"""The extreme learning machine, and the particle swarm that tunes it."""
