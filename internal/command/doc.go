// Package command is the command table: Redis's argument grammar, reply shapes and error messages, on top of the typed
// methods of package types. It knows no connection: a server, a transaction or a script gives [Table.Do] a [Call].
//
// # Adding a command
//
// Each family has a file, such as hash.go, with its entries in hashCommands. Arity, flags and key positions are those
// of Redis's COMMAND INFO. hashMessages gives Redis's words for the family's errors, and goes before commonMessages.
//
// A Run function reads its arguments (args.go), calls c.DB, and replies (call.go, reply.go); see string.go. The readers
// keep the first failure in c.err, so call them in the order of Redis's checks, and look at c.err or c.end() once
// before acting. A returned error replaces whatever was written; an [Error] is sent as it is. Options read like this:
//
//	for c.from(2); c.more(); {
//		switch {
//		case c.option("nx", 0):
//			args.NX = true
//		case c.option("count", 1):
//			args.Count = c.int(c.next())
//		default:
//			c.fail(ErrSyntax)
//		}
//	}
//
// The arguments may be views of the server's buffer, so a typed method must copy any string that outlives its
// transaction. The tests overwrite them after each command.
//
// A blocking command gives c.block its two forms (block.go).
//
// # Adding its generator
//
// Each command and subcommand needs an entry in its family's list, such as hashGenerators in hash_gen_test.go.
// generator_test.go has the fields and the sources of arguments, and compare_test.go the ways to compare replies whose
// order or choice Redis leaves open. Wrong arity and damaged arguments are added for every command.
//
// The differential test sends Redis each command inside MULTI, with TIME, and moves the cache's manual clock to that
// instant. So nothing blocks, and TTLs, stream ids and idle times must agree exactly. A key that gets a deadline within
// the hour, or whose field does, is then deleted on both sides, because Redis keeps it a millisecond longer.
//
//	go test ./internal/command -run 'TestDifferential/hash$'
//
// SEAWALL_SEEDS=200 runs more seeds, and SEAWALL_SEED=17 begins at that one. The reference is Redis 7.2, as
// redis-server on PATH. SEAWALL_REDIS_NEWER names a server of 7.4 or later, for the commands that 7.2 lacks.
package command
