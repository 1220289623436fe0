"""From audio files to turns with a trained model, through the stages that `steps/` runs.

`sources` finds and names the recordings, `batch` makes a data directory of some, `route` takes
it through stages 2 to 10, `results` keeps the output folder, and `folder` drives them all.
"""
