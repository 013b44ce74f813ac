"""Finding what a learner already knows before its first fit."""
