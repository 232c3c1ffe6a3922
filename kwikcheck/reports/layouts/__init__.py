"""Each kind of result as a neutral document. Nothing here imports matplotlib."""
