name: schemagen
description: Comment on a pull request with the migrations that its queries need
branding:
  icon: database
  color: blue

inputs:
  directory:
    description: The folder that holds schemagen.yaml
    default: .
  base:
    description: Report only what is new since this commit; empty reports everything
    default: ${{ github.event.pull_request.base.sha }}
  check:
    description: Fail when there are migrations to write
    default: "false"
  review:
    description: Set to false to only build and cache the binary, so that pull requests can share it
    default: "true"
  comment:
    description: Keep one comment on the pull request up to date
    default: "true"
  token:
    description: A token that may write to pull requests
    default: ${{ github.token }}

outputs:
  pending:
    description: Whether there are migrations to write
    value: ${{ steps.review.outputs.pending }}

runs:
  using: composite
  steps:
    - name: Identify the source
      id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find . -type f ! -path './.git/*' -print0 | sort -z | xargs -0 cat | shasum -a 256)
        echo "hash=${hash%% *}" >>"$GITHUB_OUTPUT"
    - name: Restore the binary
      id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/schemagen-bin
        key: schemagen-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        cache: false
    - name: Build
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        if [ "$RUNNER_OS" = macOS ]; then export CGO_CFLAGS="-O2 -DHAVE_STRCHRNUL"; fi
        go build -o "$RUNNER_TEMP/schemagen-bin/" ./cmd/schemagen
    # Saved at once, since a failed check would skip a save at the end of the job.
    - name: Save the binary
      if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/schemagen-bin
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - name: Review
      id: review
      if: ${{ inputs.review == 'true' }}
      shell: bash
      env:
        INPUT_DIRECTORY: ${{ inputs.directory }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_CHECK: ${{ inputs.check }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}
        PULL_REQUEST_HEAD: ${{ github.event.pull_request.head.sha }}
      run: PATH="$RUNNER_TEMP/schemagen-bin:$PATH" "$GITHUB_ACTION_PATH/action/review.sh"
