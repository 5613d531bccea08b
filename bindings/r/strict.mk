CFLAGS += -Wall -Wextra -Wno-unused-parameter -Werror
