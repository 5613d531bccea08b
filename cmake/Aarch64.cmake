# The toolchain file of `make test-long-aarch64`, which installs both of these folders.
cmake_path(SET deps NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../.deps)
set(tools ${deps}/aarch64-tools/bin)
set(CMAKE_SYSROOT ${deps}/aarch64)

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER ${tools}/aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${tools}/aarch64-linux-gnu-g++)
set(PROTOC ${tools}/protoc CACHE FILEPATH "")
set(CMAKE_CROSSCOMPILING_EMULATOR ${tools}/qemu-aarch64 -L ${CMAKE_SYSROOT})

foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)

# The compiler's own libc.so is a script that names files outside the folder it was unpacked in.
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT -L${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu)
endforeach()
