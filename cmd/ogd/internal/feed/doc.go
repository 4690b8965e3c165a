// Package feed is a stream seen from outside: it puts events on the input
// topic, and follows the points and dead letters that come out.
//
// [Sender] deals in records. [Sender.SendFile] and [Watch] add
// the text that the send and watch commands read and write.
package feed

import "time"

// patience is how long a broker may keep failing before the job is given up.
// It covers the election of a new leader.
const patience = time.Minute

// refreshInterval is how soon a change of partition count or homes is noticed.
const refreshInterval = 10 * time.Second
