// The fast path of runtime/examples/http_server.cpp, step for step, with a goroutine for each connection.
// It leaves net/http out, which would do more work than our server does.
package main

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"runtime"
	"strconv"
	"time"
)

const idleTimeout = 60 * time.Second

func asksToClose(request []byte) bool {
	header := []byte("\nconnection: close")
	for at := 0; at+len(header) <= len(request); at++ {
		if request[at] == '\n' && bytes.EqualFold(request[at:at+len(header)], header) {
			return true
		}
	}
	return false
}

func appendReply(output []byte, request []byte) []byte {
	status, body := "200 OK", "Hello, world\n"
	if !bytes.HasPrefix(request, []byte("GET / ")) {
		status, body = "404 Not Found", "Not found\n"
	}
	output = append(append(output, "HTTP/1.1 "...), status...)
	output = append(output, "\r\nContent-Type: text/plain\r\nContent-Length: "...)
	output = strconv.AppendInt(output, int64(len(body)), 10)
	return append(append(output, "\r\n\r\n"...), body...)
}

func converse(socket net.Conn) {
	defer socket.Close()
	input := make([]byte, 8192)
	var output []byte
	for filled, closing := 0, false; !closing && filled < len(input); {
		_ = socket.SetReadDeadline(time.Now().Add(idleTimeout))
		count, err := socket.Read(input[filled:])
		if err != nil {
			return
		}
		pending := input[:filled+count]
		for !closing {
			request, rest, found := bytes.Cut(pending, []byte("\r\n\r\n"))
			if !found {
				break
			}
			output, closing, pending = appendReply(output, request), asksToClose(request), rest
		}
		filled = copy(input, pending)
		_ = socket.SetWriteDeadline(time.Now().Add(idleTimeout))
		if _, err = socket.Write(output); err != nil {
			return
		}
		output = output[:0]
	}
}

func main() {
	carriers, err := strconv.Atoi(os.Args[2])
	if err != nil {
		panic(err)
	}
	runtime.GOMAXPROCS(carriers)
	server, err := net.Listen("tcp", "127.0.0.1:"+os.Args[1])
	if err != nil {
		panic(err)
	}
	fmt.Printf("listening on http://%s\n", server.Addr())
	for {
		socket, err := server.Accept()
		if err != nil {
			panic(err)
		}
		go converse(socket)
	}
}
