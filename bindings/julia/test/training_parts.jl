struct Sevens <: AbstractInitializer end
mx._init_weight(::Sevens, name::Symbol, array::NDArray) = array[:] = 7

@testset "initializers" begin
    function filled(initializer, name, dims...)
        array = mx.fill(0.5f0, dims)
        mx.init(initializer, name, array)
        return copy(array)
    end
    bound(initializer) = maximum(abs, filled(initializer, :w_weight, 10, 20, 30))
    @test bound(UniformInitializer()) ≈ 0.07 rtol = 0.01
    @test bound(NormalInitializer(5, 0)) == 5 == bound(NormalInitializer(mu=5, sigma=0))
    for (regularization, fan) in (mx.xv_out => 10, mx.xv_in => 600, mx.xv_avg => 305)
        @test bound(XavierInitializer(; regularization, magnitude=2)) ≈ sqrt(2 / fan) rtol = 0.01
    end
    @test bound(mx.Initializer(:xavier; factor_type=:in)) ≈ sqrt(3 / 200) rtol = 0.01
    for (name, value) in pairs((a_weight=7, a_bias=0, a_gamma=1, a_moving_mean=0, a_moving_var=1))
        @test filled(Sevens(), name, 2) == [value, value]
    end
    @test filled(Sevens(), :stn_loc_bias, 6) == [1, 0, 0, 0, 1, 0]
    @test filled(Sevens(), :stn_loc_weight, 1) == [0]
    @test filled(Sevens(), :upsampling0_weight, 4, 4, 1, 1)[:, 2] == [1, 3, 3, 1] .* 3 / 16
    @test_throws "mystery" filled(Sevens(), :mystery, 1)
end

@testset "optimizers, with their defaults" begin
    w, g = 2.0, 0.5
    decayed = g + 1e-5w
    for (optimizer, step) in Any[
        SGD() => 0.01 * (g + 1e-4w),
        SGD(η=1, λ=0.1, scale=4, clip=1.5) => 1.5 + 0.1w,
        ADAM() => 0.001,
        AdaMax() => 0.002,
        AdaGrad(λ=0) => 0.1g / sqrt(g^2 + 1e-6),
        AdaDelta(λ=0) => g * sqrt(1e-6) / sqrt(0.05g^2 + 1e-6),
        RMSProp() => 0.001decayed / sqrt(0.1decayed^2 + 1e-8),
        mx.Optimizer(:signum; η=0.25, momentum=0) => 0.25,
    ]
        weight = NDArray([w])
        getupdater(optimizer)(1, NDArray([g]), weight)
        @test w - weight[1] ≈ step rtol = 1e-5
    end
    @test (Nadam().η, Nadam().β1, Nadam().λ) == (0.001, 0.99, 1e-5)

    for momentum in (:μ => 0.5, :μ_sched => mx.Momentum.Fixed(0.5))
        optimizer = SGD(; (momentum,)..., λ=0, η_sched=mx.LearningRate.Exp(1; γ=0.5))
        update, weight = getupdater(optimizer), NDArray([0.0])
        update(1, NDArray([1.0]), weight)
        update!(optimizer.η_sched)
        update(1, NDArray([1.0]), weight)
        @test weight == [-1 - (0.5 + 0.5)]
    end
    @test get(mx.Momentum.Null()) == 0
    @test get(update!(mx.LearningRate.Inv(2))) ≈ 2 / sqrt(1.9)
    @test normgrad!(SGD(scale=4, clip=1.5, λ=0.25), NDArray([w]), NDArray([g])) == [2]
end

@testset "metrics" begin
    labels, scores = Float32[0, 1, 1], Float32[0.8 0.6 0.1; 0.2 0.4 0.9]
    function measured(metric, labels, outputs)
        update!(metric, NDArray.(labels), NDArray.(outputs))
        return [(name, round(value; digits=5)) for (name, value) in get(metric)]
    end
    near(x) = round(x; digits=5)
    @test measured(MultiMetric([Accuracy(), ACE()]), [labels], [scores]) ==
          [(:accuracy, near(2 / 3)), (:ACE, near(-log(0.8 * 0.4 * 0.9) / 3))]
    @test measured(MultiACE(2), [labels], [scores]) ==
          [(:ACE_1, near(-log(0.8))), (:ACE_2, near(-log(0.36) / 2))]
    @test measured(SeqMetric([MSE(), NMSE()]), [[1.0, 2], [2.0, 4]], [[2.0, 5], [3.0, 4]]) ==
          [(:MSE, 5), (:NMSE, 0.125)]
    metric = mx.Metric(:mae)
    @test measured(metric, [[1.0]], [[3.0]]) == [(:mae, 2)]
    mx.reset!(metric)
    @test isnan(get(metric)[1][2])
    @test_throws "found 2" measured(Accuracy(), [labels .+ 1], [scores])
end
