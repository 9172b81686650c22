package resp_test

import (
	"bufio"
	"fmt"
	"log"
	"net"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/resp"
)

func Example() {
	cache, err := seawall.Open(seawall.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer cache.Close() // closes the server too

	server, err := resp.New(cache, resp.Options{})
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		if err := server.Serve(listener); err != nil {
			log.Print(err)
		}
	}()

	// Any Redis client will do. This one types.
	client, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	fmt.Fprintln(client, `SET greeting "hello, world"`)
	replies := bufio.NewScanner(client)
	replies.Scan()
	fmt.Println(replies.Text())

	fmt.Println(cache.Get("greeting"))
	// Output:
	// +OK
	// hello, world <nil>
}
