sleep 5
echo '{"summary": "Slept."}'
