// Package feed is a stream seen from outside: it puts events on the input
// topic, and follows the points and dead letters that come out.
//
// [Sender] deals in records. [Sender.SendFile] and [Watch] add
// the text that the send and watch commands read and write.
package feed
