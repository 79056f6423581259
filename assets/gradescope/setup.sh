#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the autograder's image.
set -euo pipefail
cd /autograder/source

apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y python3 python3-cloudpickle python3-numpy
install -m 755 rddlab /usr/local/bin/rddlab
/usr/local/bin/rddlab --version
useradd --system rddlab-student
chmod -R go-rwx /autograder/source

# A failure here is better than zeros later. The starter code exits with 1, and a broken set-up with more.
PYSPARK_PYTHON=/usr/bin/python3 /usr/local/bin/rddlab check 'lab/LAB_FILE' --user rddlab-student || [ $? -eq 1 ]
