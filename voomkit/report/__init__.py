"""The report: a notebook run through papermill, and the page and files that it writes."""
