"""The course as a lecturer hands it out: notebooks to work in, and pages to read."""
