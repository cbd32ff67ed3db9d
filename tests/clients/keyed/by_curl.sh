#!/bin/bash
# Makes the requests of SKILL.md.
set -eu
cd "$CW_OUTPUT_DIR"
get() { curl --silent --show-error --fail --location --compressed "$@"; }
get --header "Authorization: Bearer $API_KEY" https://api.test/echo >bearer.txt
get --user "me:$API_KEY" https://api.test/echo >basic.txt
get "https://api.test/echo?key=$API_KEY" >query.txt
get "https://api.test/redirect?key=$API_KEY" >redirect.txt
get --header "Authorization: Bearer $API_KEY" https://other.test/echo >other.txt
echo '{"summary": "done"}'
