"""What starts the jobs: local processes, Slurm, or a Kaldi-style launcher."""
