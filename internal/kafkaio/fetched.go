package kafkaio

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"unsafe"

	"github.com/segmentio/kafka-go/compress"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Limits on the memory that one fetch may take beyond its response.
const (
	// fullBytes is the size after which no further batch is started.
	fullBytes = 4 << 20
	// overfullBytes is the size at which a batch is left part read. It is
	// higher because the next fetch must inflate that batch again.
	overfullBytes = 32 << 20
	// maxInflatedRecordBytes is how much is kept of one compressed record.
	maxInflatedRecordBytes = 32 << 20
)

var errBadRecord = errors.New("a record does not fit its stated length or offsets")

// Fetched is the result of a Fetch.
type Fetched struct {
	// Records are in order, without transaction markers or aborted records. One
	// that inflates to over 32 MB is cut there, so that it can be refused
	// like any other oversized record and does not block its partition.
	Records []Record
	// Next is the offset to fetch next. It can advance with no records.
	Next int64
	// End is where the partition's committed records ended at the time.
	End int64
	// Pending says that an open transaction holds back records past End.
	Pending bool

	response *buffer
	inflated *buffer
}

var (
	fetchedPool = sync.Pool{New: func() any { return new(Fetched) }}
	readerPool  = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 32<<10) }}
)

// Release gives the memory back for another fetch. Neither f nor the bytes of
// its records may be used afterwards.
func (f *Fetched) Release() {
	f.response.release()
	f.inflated.release()
	clear(f.Records)
	*f = Fetched{Records: f.Records[:0]}
	fetchedPool.Put(f)
}

// newFetched decodes a result from offset on, and takes over its buffer.
func newFetched(result *kmsg.FetchResponseTopicPartition, response *buffer, offset int64) (*Fetched, error) {
	f := fetchedPool.Get().(*Fetched)
	f.Next, f.End, f.response = offset, result.LastStableOffset, response
	f.Pending = result.HighWatermark > result.LastStableOffset
	// Records before a corrupt batch are good. The next fetch starts at the
	// fault and reports it.
	if err := f.addBatches(result.RecordBatches, newAborted(result.AbortedTransactions)); err != nil && f.Next == offset {
		f.Release()
		return nil, err
	}
	return f, nil
}

func (f *Fetched) addBatches(src []byte, aborted aborted) error {
	var batch kmsg.RecordBatch
	for f.sizeBytes() < fullBytes {
		size, err := readBatch(&batch, src)
		if size == 0 {
			return err
		}
		src = src[size:]
		if aborted.hides(&batch) {
			f.Next = max(f.Next, lastOffset(&batch)+1)
		} else if err := f.addBatch(&batch); err != nil {
			return err
		}
	}
	return nil
}

func (f *Fetched) sizeBytes() int {
	size := len(f.Records) * int(unsafe.Sizeof(Record{}))
	if f.inflated != nil {
		size += len(f.inflated.bytes)
	}
	return size
}

// addBatch adds the batch's records from f.Next on. After an error it has
// added none.
func (f *Fetched) addBatch(batch *kmsg.RecordBatch) (err error) {
	count, next := len(f.Records), f.Next
	if codec := compress.Compression(batch.Attributes & codecBits); codec == compress.None {
		err = f.addPlain(batch)
	} else {
		err = f.addCompressed(batch, codec)
	}
	if err != nil {
		f.Records, f.Next = f.Records[:count], next
		return fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	if f.sizeBytes() < overfullBytes {
		// Past the last record, there may be offsets that were compacted away.
		f.Next = max(f.Next, lastOffset(batch)+1)
	}
	return nil
}

func (f *Fetched) addPlain(batch *kmsg.RecordBatch) error {
	src := batch.Records
	for i := int32(0); i < batch.NumRecords && f.sizeBytes() < overfullBytes; i++ {
		size, start := binary.Varint(src)
		if start <= 0 || size < 0 || size > int64(len(src)-start) {
			return errBadRecord
		}
		end := start + int(size)
		if !f.add(batch, src[start:end], false) {
			return errBadRecord
		}
		src = src[end:]
	}
	return nil
}

// addCompressed inflates one record at a time, so that memory is bounded
// however well the batch compresses.
func (f *Fetched) addCompressed(batch *kmsg.RecordBatch, codec compress.Compression) error {
	if batch.NumRecords == 0 {
		return nil
	}
	inflater, err := inflate(codec, batch.Records)
	if err != nil {
		return err
	}
	defer inflater.Close()
	src := readerPool.Get().(*bufio.Reader)
	defer readerPool.Put(src)
	src.Reset(inflater)
	if f.inflated == nil {
		f.inflated = newBuffer(fetchBytes)
	}
	for i := int32(0); i < batch.NumRecords && f.sizeBytes() < overfullBytes; i++ {
		if err := f.addInflated(batch, src); err != nil {
			return err
		}
	}
	return nil
}

func (f *Fetched) addInflated(batch *kmsg.RecordBatch, src *bufio.Reader) error {
	size, err := binary.ReadVarint(src)
	if err != nil || size < 0 {
		return errors.Join(errBadRecord, err)
	}
	count, kept := len(f.Records), int(min(size, maxInflatedRecordBytes))
	memory := slices.Grow(f.inflated.bytes, kept)
	f.inflated.bytes = memory
	body := memory[len(memory) : len(memory)+kept]
	if _, err := io.ReadFull(src, body); err != nil {
		return err
	}
	if _, err := src.Discard(int(size) - kept); err != nil {
		return err
	}
	if !f.add(batch, body, int64(kept) < size) {
		return errBadRecord
	}
	if len(f.Records) > count {
		f.inflated.bytes = memory[:len(memory)+kept]
	}
	return nil
}

// add decodes a record, keeps it unless it is before f.Next, and reports
// whether it is well formed.
func (f *Fetched) add(batch *kmsg.RecordBatch, body []byte, cut bool) bool {
	f.Records = append(f.Records, Record{})
	r := &f.Records[len(f.Records)-1]
	if whole := r.decode(body); !whole && !cut || r.Offset < 0 || r.Offset > int64(batch.LastOffsetDelta) {
		return false
	}
	if r.Offset += batch.FirstOffset; r.Offset < f.Next {
		f.Records = f.Records[:len(f.Records)-1]
		return true
	}
	if r.TimestampMs += batch.FirstTimestamp; batch.Attributes&logAppendTimeBit != 0 {
		r.TimestampMs = batch.MaxTimestamp
	}
	f.Next = r.Offset + 1
	return true
}
