"""The program's side: its RDDs, its calls, and its messages to the engine."""
