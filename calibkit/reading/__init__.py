"""Files of predictions. `predictions` is the way in, and nothing here knows a calibrator.

`tables` reads the file, `columns` finds the scores, and `classes` pairs them with the labels.
Where a file could be read in two ways, we stop and ask.
"""
