# What the package promises. The operators and the library's providers declare themselves.

export MXError, Context, @context, @cpu, @gpu, cpu, gpu, num_gpus, gpu_memory_info,
    current_context, empty_cache, NDArray, context, expand_dims, @inplace, σ, sigmoid, relu,
    softmax, log_softmax, broadcast_to, broadcast_axis, broadcast_axes, SymbolicNode, Variable,
    @var, MLP, to_graphviz, Executor, simple_bind, forward, backward, AbstractModel, FeedForward,
    predict, AbstractDataProvider, AbstractDataBatch, DataBatch, ArrayDataProvider,
    AbstractInitializer, UniformInitializer, NormalInitializer, XavierInitializer,
    AbstractOptimizer, AdaDelta, AdaGrad, ADAM, AdaMax, Nadam, RMSProp, SGD, getupdater, normgrad!,
    update!, AbstractEvalMetric, ACE, Accuracy, MSE, MultiACE, MultiMetric, NMSE, SeqMetric,
    KVStore, init!, pull!, barrier, setoptimizer!, setupdater!

public MX_float, Tensor, live_bytes, live_handles, CONTEXT_TYPE, CPU, GPU, CPU_PINNED, zeros, ones,
    empty, fill, rand, randn, seed!, copy_ignore_shape!, try_get_shared, is_shared, @nd_as_jl,
    add_to!, sub_from!, mul_to!, div_from!, rdiv_from!, mod_from!, rmod_from!, VecOfNDArray,
    storage_type, profile

public record, pause, train_mode, predict_mode, is_recording, is_training, attach_grad!,
    mark_variables!, backward!, getgrad, symbol

public Group, @chain, list_arguments, list_outputs, list_auxiliary_states, get_internals,
    get_children, get_name, get_attr, set_attr, list_attr, list_all_attr, infer_shape, infer_type,
    print_summary, to_json, from_json, save, load, GRAD_REQ, GRAD_NOP, GRAD_WRITE, GRAD_INPLACE,
    GRAD_ADD, copy_params_from, debug_str, PrefixNameManager, BasicNameManager, DEFAULT_NAME_MANAGER

public MXDataProvider, get_batch_size, provide_data, provide_label, eachbatch, get_data, get_label,
    count_samples, load_data!, load_label!, get_data_dir, get_mnist_ubyte, get_cifar10

public Initializer, init, _init_weight, _init_bias, _init_gamma, _init_beta, _init_default,
    XavierDistribution, xv_uniform, xv_normal, XavierRegularization, xv_avg, xv_in, xv_out,
    Optimizer, create_state, LearningRate, AbstractLearningRateScheduler, Momentum, Metric,
    NullMetric, reset!, hasNDArraySupport, _update_single_output

public load_onnx, save_onnx

public init_model, fit, train, score, save_checkpoint, load_checkpoint, OptimizationState,
    AbstractCallback, AbstractBatchCallback, AbstractEpochCallback, every_n_batch, every_n_epoch,
    speedometer, do_checkpoint, get_type, get_rank, get_num_workers, set_compression!, shard!, nn
