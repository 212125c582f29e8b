test:
	PYTHONPATH=src python -m pytest tests $(FLAGS)
