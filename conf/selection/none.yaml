# Keep every column.
_target_: fraudlab.selection.NoSelection
