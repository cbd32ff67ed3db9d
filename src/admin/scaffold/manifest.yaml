# `skillgate lock DIR PACKAGE...` pins packages for all of these versions. Run it again if you lower this.
python: ">=3.9"
scripts:
  - name: count_words
    description: Counts the words in text files, and writes the count for each to word-counts.txt
    entry: scripts/count_words.py
    parameters:
      properties:
        min_length: { type: integer, description: Shorter words are not counted, minimum: 1, default: 1 }
    inputs: { min: 0, max: 20, extensions: [".txt", ".md"], max_mb: 5 }
    outputs: { extensions: [".txt"] }
    network: deny
