#!/bin/bash
# A shell's own work: expansions, arrays and functions.
declare -a rows
for ((i = 0; i < 60000; i++)); do
    name="row$i"
    rows[i]=${name/row/line}
done
echo "${#rows[@]}"
