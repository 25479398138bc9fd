#!/usr/bin/env bash
# The GitHub Action's work: annotate the queries, fill the job summary, and keep one comment
# on the pull request up to date. action.yml sets the INPUT_ variables.
set -euo pipefail

issues=repos/$GITHUB_REPOSITORY/issues
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

plan() {
  schemagen -C "$INPUT_DIRECTORY" plan ${INPUT_BASE:+"--base=$INPUT_BASE"} "$@"
}

# api METHOD PATH [CURL ARGUMENTS]. The token stays off the command line.
api() {
  curl --silent --show-error --fail --max-time 60 --request "$1" \
    --header @<(printf 'Authorization: Bearer %s\n' "$INPUT_TOKEN") \
    --header 'Accept: application/vnd.github+json' \
    "$GITHUB_API_URL/$2" "${@:3}"
}

# Prints the id of our earlier comment, if any. Anyone can paste the marker, so the author must be us too.
own_comment() {
  local page=1 id me
  # A personal token has a user; the workflow's own token and an app's have none, and post as bots.
  me=$(api GET user 2>/dev/null | jq -r '.login // empty') || me=
  while :; do
    api GET "$issues/$PULL_REQUEST/comments?per_page=100&page=$page" >"$work/page.json" || return
    id=$(jq -r --arg marker "$marker" --arg me "$me" 'first(.[]
      | select((.body | startswith($marker)) and (if $me == "" then .user.type == "Bot" else .user.login == $me end))
      | .id)' "$work/page.json") || return
    if [ -n "$id" ] || [ "$(jq length "$work/page.json")" -lt 100 ]; then
      echo "$id"
      return
    fi
    page=$((page + 1))
  done
}

comment() {
  local id
  id=$(own_comment) || return
  jq -n --arg marker "$marker" --rawfile report "$work/report.md" \
    '{body: ($marker + "\n" + $report)}' >"$work/body.json" || return
  if [ -n "$id" ]; then
    api PATCH "$issues/comments/$id" --data-binary "@$work/body.json" >/dev/null
  elif [ -s "$work/annotations" ]; then
    api POST "$issues/$PULL_REQUEST/comments" --data-binary "@$work/body.json" >/dev/null
  fi
}

# The checkout merges the pull request into the tip of the base branch, which can be newer than the event's base.
# Comparing with the older commit would report other people's queries. cat-file shows parents in a shallow clone too.
if [ -n "$INPUT_BASE" ] && [ "$INPUT_BASE" = "${PULL_REQUEST_BASE-}" ]; then
  parents=$(git -C "$INPUT_DIRECTORY" cat-file commit HEAD | sed -n '1,/^$/s/^parent //p' | xargs)
  if [ "$parents" = "${parents%% *} ${PULL_REQUEST_HEAD-}" ]; then
    INPUT_BASE=${parents%% *}
  fi
fi

# The default checkout is one commit deep.
if [ -n "$INPUT_BASE" ] && ! git -C "$INPUT_DIRECTORY" cat-file -e "$INPUT_BASE^{commit}" 2>/dev/null; then
  git -C "$INPUT_DIRECTORY" fetch --quiet --no-tags --depth=1 origin -- "${INPUT_BASE#origin/}"
  INPUT_BASE=$(git -C "$INPUT_DIRECTORY" rev-parse FETCH_HEAD)
fi

status=0
plan --format markdown --check >"$work/report.md" || status=$?
[ "$status" -le 1 ] || exit "$status"
plan --format github | tee "$work/annotations"
cat "$work/report.md" >>"$GITHUB_STEP_SUMMARY"
echo "pending=$([ "$status" = 1 ] && echo true || echo false)" >>"$GITHUB_OUTPUT"

if [ "$INPUT_COMMENT" = true ] && [ -n "$PULL_REQUEST" ]; then
  marker="<!-- schemagen $(jq -rn --arg directory "$INPUT_DIRECTORY" '$directory | @uri') -->"
  comment || echo "::warning title=schemagen::Could not comment, so the report is only in the job summary." \
    "The token needs pull-requests: write, which a fork's does not have."
fi

[ "$INPUT_CHECK" != true ] || exit "$status"
