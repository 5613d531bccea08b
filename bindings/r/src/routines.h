// Every routine that R calls, with the number of its arguments.
#ifndef MOXIE_R_ROUTINES_H_
#define MOXIE_R_ROUTINES_H_

// clang-format off
#define ROUTINES(X) \
  X(free_now, 1) X(memory_in_use, 0) X(set_seed, 1) X(array_dim, 1) X(array_traits, 1) \
  X(array_write, 2) X(array_read, 2) X(arrays_save, 2) X(arrays_load, 1) X(operator_invoke, 4) \
  X(autograd_swap_modes, 1) X(autograd_attach, 3) X(autograd_backward, 3) X(autograd_gradient, 1) \
  X(store_create, 1) X(store_init, 3) X(store_move, 4) X(store_set_updater, 2) \
  X(store_place, 1) X(store_barrier, 1) X(store_set_compression, 2) X(store_set_optimizer, 2) \
  X(iterator_shard, 2) X(module_set_store, 2) X(trainer_set_store, 2) \
  X(symbol_variable, 1) X(symbol_group, 1) X(symbol_operator, 2) X(symbol_compose, 3) \
  X(symbol_load, 1) X(symbol_parse, 1) X(symbol_save, 2) X(symbol_json, 1) X(symbol_listing, 1) \
  X(symbol_arguments, 1) X(symbol_states, 1) X(symbol_outputs, 1) X(symbol_attributes, 1) \
  X(symbol_all_attributes, 1) X(symbol_annotate, 3) X(symbol_copy, 1) X(symbol_internals, 1) \
  X(symbol_children, 1) X(symbol_output, 2) X(symbol_infer, 5) X(symbol_draw, 3) \
  X(executor_bind, 6) X(executor_forward, 2) X(executor_backward, 2) X(executor_outputs, 1) \
  X(iterator_create, 2) X(iterator_of_arrays, 3) X(iterator_of_functions, 3) X(iterator_reset, 1) \
  X(iterator_next, 1) X(iterator_batch_count, 1) X(images_list, 2) X(images_pack, 3) \
  X(initializer_create, 2) X(initializer_of_function, 1) X(initializer_apply, 3) \
  X(optimizer_create, 2) X(optimizer_set_rate, 2) X(optimizer_scheduled_rate, 2) \
  X(updater_create, 1) X(updater_update, 4) X(metric_create, 2) X(metric_of_function, 1) \
  X(metric_update, 3) X(metric_value, 1) X(module_create, 5) X(module_with_buckets, 2) \
  X(module_set_parameters, 3) X(module_parameters, 1) X(module_prepare, 4) X(module_fit, 6) \
  X(module_score, 3) X(module_predict, 2) X(layer_create, 2) X(layer_of_symbol, 2) \
  X(layer_of_function, 1) X(layer_add_child, 3) X(layer_set_parameter, 3) X(layer_parameters, 1) \
  X(layer_initialize, 3) X(layer_compile, 2) X(layer_forward, 3) X(layer_save, 2) X(layer_load, 3) \
  X(layer_export, 4) X(parameter_create, 1) X(parameter_set_options, 2) X(parameter_option, 2) \
  X(parameter_array, 2) X(parameter_set_value, 2) X(trainer_create, 2) X(trainer_step, 3) \
  X(trainer_move_state, 3) X(layer_compose, 3) X(onnx_import, 1) X(onnx_export, 4) \
  X(profiler_configure, 1) X(profiler_run, 1) X(profiler_finish, 0) X(profiler_tables, 0)
// clang-format on

#define ARGUMENTS_0 void
#define ARGUMENTS_1 SEXP
#define ARGUMENTS_2 SEXP, ARGUMENTS_1
#define ARGUMENTS_3 SEXP, ARGUMENTS_2
#define ARGUMENTS_4 SEXP, ARGUMENTS_3
#define ARGUMENTS_5 SEXP, ARGUMENTS_4
#define ARGUMENTS_6 SEXP, ARGUMENTS_5
#define DECLARE(name, count) SEXP name(ARGUMENTS_##count);
ROUTINES(DECLARE)

#endif
