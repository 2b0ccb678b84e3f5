#!/bin/sh
# Prints the files under templates/ as the C array that compiler/base/template.h declares.
set -eu
cd templates
echo '#include "base/template.h"'
echo 'const Template templates[] = {'
find . -type f ! -path '*/__pycache__/*' | LC_ALL=C sort | while read -r path; do
    echo "{\"${path#./}\", (const char *)(const unsigned char[]){"
    od -An -v -tu1 "$path" | sed 's/[0-9][0-9]*/&,/g'
    echo '0}},'
done
echo '{0}};'
