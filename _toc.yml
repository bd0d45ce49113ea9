format: jb-book
root: book/introduction
parts:
  - caption: Start here
    chapters:
      - file: notebooks/00_quickstart
      - file: notebooks/01_your_data
      - file: notebooks/20_evaluate
      - file: notebooks/23_predict
  - caption: How to
    chapters:
      - file: book/how_to/spreadsheet
      - file: book/how_to/clean
      - file: book/how_to/llm_judge
      - file: book/how_to/gate
      - file: book/how_to/images
      - file: book/how_to/texts
      - file: book/how_to/raters
      - file: book/how_to/labelling_tool
  - caption: The thesis
    chapters:
      - file: notebooks/02_label_noise
      - file: notebooks/03_erm_vs_rrm
      - file: notebooks/25_generalisation
      - file: notebooks/04_duality
      - file: notebooks/05_uncertainty_sets
      - file: notebooks/06_noise_correction
      - file: notebooks/07_projection
      - file: notebooks/08_bounds
      - file: notebooks/09_heterogeneous_noise
      - file: notebooks/10_multiclass
      - file: notebooks/11_uci_comparison
      - file: notebooks/17_reproduction
  - caption: Beyond the thesis
    chapters:
      - file: notebooks/12_corrected_losses
      - file: notebooks/13_unhinged
      - file: notebooks/14_kernels
      - file: notebooks/15_certificates
      - file: notebooks/16_unknown_noise
      - file: notebooks/24_field_map
  - caption: Real labels
    chapters:
      - file: notebooks/18_real_noise
      - file: notebooks/19_audit
      - file: notebooks/28_verified_lpc
      - file: notebooks/21_verified_rows
      - file: notebooks/26_cleanup
      - file: notebooks/27_llm_judge
      - file: notebooks/22_crowds
  - caption: Reference
    chapters:
      - file: book/benchmarks
      - file: book/speed
      - file: book/checking
      - file: book/your_files
      - file: book/results
      - file: book/saved_models
      - file: book/running
      - file: book/api
      - file: book/glossary
      - file: book/notation
      - file: book/contributing
      - file: book/bibliography
