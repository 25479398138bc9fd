# Runs one server until standard input ends, then stops it.
# Only the parent holds the other end of that pipe, so it ends however the parent dies.
# Descriptor 3 stays open for as long as the server lives, and 4 for as long as anything uses its folder.
bin=$1
shift

stop() {
	# A server that is still starting ignores the signal, so repeat it.
	while [ -n "$server" ] && kill -QUIT "$server" 2>/dev/null; do sleep 0.02; done
}
trap stop EXIT
trap exit HUP INT TERM

if "$bin/initdb" --pgdata=data --username=postgres --pwfile=password --auth=scram-sha-256 \
	--encoding=UTF8 --locale=C --no-sync </dev/null; then
	"$bin/postgres" -D data "$@" </dev/null &
	server=$!
fi
exec 3>&-
read -r _
