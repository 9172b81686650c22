package types_test

import (
	"fmt"
	"log"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/types"
)

// A leaderboard: record points, show the top of the table, and tell a player where they stand.
func ExampleCommands_ZAdd() {
	c, err := seawall.Open(seawall.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	players := []types.Z{{Member: "ann", Score: 42}, {Member: "bob", Score: 35}, {Member: "cy", Score: 17}}
	if _, err := c.ZAdd("board", players...); err != nil {
		log.Fatal(err)
	}
	if _, err := c.ZIncrBy("board", 10, "bob"); err != nil {
		log.Fatal(err)
	}

	top, err := c.ZRangeWithScores("board", types.ByRank(0, 1).Rev())
	if err != nil {
		log.Fatal(err)
	}
	for i, player := range top {
		fmt.Println(i+1, player.Member, player.Score)
	}
	ahead, err := c.ZRevRank("board", "cy")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(ahead, "players are ahead of cy")
	// Output:
	// 1 bob 45
	// 2 ann 42
	// 2 players are ahead of cy
}
