name: voomkit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - altair>=6
  - anywidget
  - beautifulsoup4
  - formulaic>=1.2
  - ipykernel
  - ipywidgets>=8.1
  - jinja2
  - jupyterlab>=4.4
  - latex2mathml
  - nbconvert-core
  - nbformat
  - numpy>=2
  - pandas>=2.2
  - papermill
  - pooch
  - python-calamine>=0.3
  - pyyaml
  - rdata
  - scipy>=1.13
  - tqdm
  - vl-convert-python
  - xlsxwriter
  # for the tests
  - anndata
  - hypothesis
  - nbval
  - openpyxl
  - pillow
  - pytest
  - pytest-xdist
  - pip
  - pip:
      - --editable .[test]
