"""The neural system at work: from samples to pieces of speech, people and turns."""
