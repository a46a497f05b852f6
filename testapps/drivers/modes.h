// The ways in which the faulty driver can misbehave. Each changes some functions of `table`.
#ifndef CLSAN_TESTAPPS_DRIVERS_MODES_H_
#define CLSAN_TESTAPPS_DRIVERS_MODES_H_

#include <CL/cl_icd.h>

#include <string_view>

// The real driver.
inline cl_icd_dispatch next;

// "same_address": every blocking map of a buffer comes back at one host address.
void MapAtOneAddress(cl_icd_dispatch& table);

// "flaky": of the launches that may write a buffer of a mebibyte or more, every third zeroes eight
// bytes in the middle of the first such buffer. For in-order queues.
void CorruptSporadically(cl_icd_dispatch& table);

// "miscompile FROM => TO": the compiler of a platform's first device takes one text for the other.
void Miscompile(cl_icd_dispatch& table, std::string_view rule);

// "room_for N": later buffers are refused. "lazy_room_for N": the launches that use them are. Only
// one thread may make buffers and launch.
void RunOutOfMemory(cl_icd_dispatch& table, int buffers, bool late);

// "extensions": adds GL sharing, external memory, semaphores, mipmaps and functions of its own.
// Only one thread may use them.
void AddExtensions(cl_icd_dispatch& table);

#endif  // CLSAN_TESTAPPS_DRIVERS_MODES_H_
