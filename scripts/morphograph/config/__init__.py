"""What a config may say: typed settings, their checks, and the catalogue of names."""
