//! Read and write Yosegi files.
