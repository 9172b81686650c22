package monitor_test

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/monitor"
)

func ExampleHandler() {
	cache, err := seawall.Open(seawall.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer cache.Close()
	if _, err := cache.RPush("jobs", "resize", "publish"); err != nil {
		log.Fatal(err)
	}

	mux := http.NewServeMux()
	mux.Handle("/debug/cache/", monitor.Handler(cache))

	// A browser gets the page from the same address, without the query.
	response := httptest.NewRecorder()
	mux.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/debug/cache/?format=json", nil))
	var status struct{ BigKeys []seawall.BigKey }
	if err := json.NewDecoder(response.Body).Decode(&status); err != nil {
		log.Fatal(err)
	}
	fmt.Println(status.BigKeys[0].Key, status.BigKeys[0].Type)
	// Output: jobs list
}
