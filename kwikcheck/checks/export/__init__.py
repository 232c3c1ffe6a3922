"""`replay --export`: a witness as a script in plain numpy. Each kind of claim has a module and a template."""
