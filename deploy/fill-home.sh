# Prepares one replica. Kubernetes may run this again on the same home, so every step can be repeated.
set -eu

# The server wants a token that only its owner can read, and the pod's group can read a mounted Secret.
install -m 600 /secret/token /token/token

mkdir -p "$SKILLGATE_HOME"
install -m 600 /config/config.toml "$SKILLGATE_HOME"

# A node on which the sandbox does not hold gets no server.
skillgate doctor

# These three parts of a home are about the delivered files, so all replicas need the same ones. With its own
# masked-names, a replica would show the model the file names that another has masked.
mkdir -p -m 700 /shared/records
mkdir -p /shared/files /shared/records/masked-names /shared/records/repeats
flock /shared/records/delivery.lock true # Fails on a volume that has no locks.
for part in masked-names repeats delivery.lock; do
    ln -sfT "/shared/records/$part" "$SKILLGATE_HOME/$part"
done

# This installs every skill, and builds the environments of those that a reviewer has signed. Only they are served.
skillgate add "$(cat /secret/repository)" --ref "$(cat /config/ref)"

# Each replica would count from its own empty state, and so give out the same invoice number, for example.
for skill in $(ls "$SKILLGATE_HOME/skills"); do
    if skillgate show "$skill" --json | grep -q '"state": true'; then
        echo "$skill keeps state, which replicas do not share."
        skillgate disable "$skill"
    fi
done

skillgate list
