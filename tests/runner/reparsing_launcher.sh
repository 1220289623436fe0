#!/usr/bin/env bash
# A launcher with the habits of Kaldi's: options that it ignores, JOB replaced everywhere, and the
# command and the log's name read again by bash. With --late S, it returns before the jobs begin.
late=0
while [[ $1 == --* ]]; do
  [[ $1 == --late ]] && late=$2
  shift 2
done
range=${1#JOB=} log=$2
shift 2
line=
for word; do
  if [[ $word == *[[:space:]]* ]]; then line+="\"$word\" "; else line+="$word "; fi
done

pids=()
for job in $(seq "${range%:*}" "${range#*:}"); do
  bash -c "sleep $late; ( ${line//JOB/$job} ) >${log//JOB/$job} 2>&1" &
  pids+=($!)
done
[[ $late == 0 ]] || exit 0
status=0
for pid in "${pids[@]}"; do wait "$pid" || status=1; done
exit $status
