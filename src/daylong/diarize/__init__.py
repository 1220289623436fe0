"""From audio files to turns with a trained model, through the stages that `steps/` runs.

`inputs` finds the recordings, `batch` makes a data directory of some, and `route` takes it through
stages 2 to 10. `results` keeps the output folder, and `folder` drives them all. Names come from
`enrolment` by way of `household`. `family_labels` keeps a family's labels from run to run, with
`label_memory` and `relabelling`.
"""
