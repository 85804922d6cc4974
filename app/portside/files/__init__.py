"""Safe file names and folders, and saving a download."""
