python: ">=3.11"
scripts:
  - name: by_python
    description: Makes the requests with a Python library
    entry: by_python.py
    parameters: { properties: { library: { type: string } } }
    network: &hosts "allowlist:api.test,other.test"
    credentials: &key [{ env: API_KEY, host: api.test }]
    outputs: &text { extensions: [.txt] }
  - { name: by_curl, description: The same with curl, entry: by_curl.sh, network: *hosts, credentials: *key, outputs: *text }
  - name: evaluate
    description: Runs the code that it is given
    entry: evaluate.py
    parameters: { properties: { code: { type: string } } }
    network: *hosts
    credentials: *key
    outputs: *text
