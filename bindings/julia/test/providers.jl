using Sockets

@testset "arrays" begin
    data = reshape(1:10, 2, 5)
    provider = ArrayDataProvider(data, 1:5; batch_size=3, label_padding=-1)
    @test mx.provide_data(provider) == [(:data, (2, 3))]
    @test mx.provide_label(provider) == [(:softmax_label, (3,))]
    batches = collect(provider)
    @test [mx.count_samples(provider, batch) for batch in mx.eachbatch(provider)] == [3, 2]
    @test mx.get(provider, batches[2], :data) == [7 9 0; 8 10 0]
    @test mx.get_label(provider, batches[2]) == [[4, 5, -1]]
    part = mx.empty(2, 2)
    mx.load_data!(provider, batches[1], [[(2:3, part)]])
    @test part == data[:, 2:3]

    both = ArrayDataProvider([:a => 1:50, :b => NDArray(collect(-1:-1:-50))]; shuffle=true)
    (a, b), (again, _) = (copy.(only(both).data) for _ in 1:2)
    @test a == -b && sort(a) == 1:50 && a != 1:50 && a != again
    @test_throws "softmax_label: expected 5 samples" ArrayDataProvider(data, 1:4)
    @test_throws "found a Missing at (2, 1)" ArrayDataProvider([1 2; missing 3])
end

idx(dims, values) = [reinterpret(UInt8, hton.(Int32[0x800 + length(dims); dims])); UInt8.(values)]

@testset "files" begin
    write("images", idx([4, 2, 3], 1:24))
    write("labels", idx([4], 0:3))
    provider = mx.MNISTProvider(image="images", label="labels", batch_size=2, shuffle=false,
        data_name=:pixels)
    @test mx.provide_data(provider) == [(:pixels, (3, 2, 1, 2))] && mx.get_batch_size(provider) == 2
    @test [mx.get(provider, batch, :softmax_label) for batch in provider] == [[0, 1], [2, 3]]
    @test vec(first(provider).data[1]) == (1:12) ./ 256
    write("table.csv", "1,2\n3,4\n5,6\n")
    table = mx.CSVProvider(data_csv="table.csv", data_shape=(2,), batch_size=2, label_name=nothing)
    @test isempty(mx.provide_label(table)) && [batch.count for batch in table] == [2, 1]
    write("gaps.csv", "1,"^24 * "1\n" * "2,"^24 * "\n")
    gaps(; options...) = [batch.data[1][end] for batch in mx.CSVProvider(; data_csv="gaps.csv",
        data_shape=(25,), batch_size=1, label_name=nothing, options...)]
    @test_throws r"gaps.csv.*line 2, column 25" gaps()
    @test gaps(fill_value=-1) == [1, -1]
    @test_throws "absent" mx.MNISTIter(image="absent", label="labels")
end

"Call `f` with the URL of a server on the loopback address, and give the names that it asked for."
function serving(f, folder)
    server, asked = listen(ip"127.0.0.1", 0), String[]
    @async while isopen(server)
        client = accept(server)
        push!(asked, basename(split(readuntil(client, "\r\n\r\n"))[2]))
        path = joinpath(folder, asked[end])
        status, body = isfile(path) ? ("200 OK", read(path)) : ("404 Not Found", UInt8[])
        write(client, "HTTP/1.1 $status\r\nContent-Length: $(length(body))\r\n")
        write(client, "Connection: close\r\n\r\n", body)
        close(client)
    end
    try
        url = "http://127.0.0.1:$(getsockname(server)[2])"
        withenv("MOXIE_DATA_URL" => url, "MOXIE_DATA_DIR" => "data", "no_proxy" => "*") do
            with_logger(f, NullLogger())
        end
    finally
        close(server)
    end
    return asked
end

@testset "data sets" begin
    foreach(mkpath, ["site", "cifar", "data/mnist"])
    pack(archive, path) = run(pipeline(`$(mx.p7zip()) a site/$archive $path`, devnull))
    for name in ("train-images-idx3-ubyte", "train-labels-idx1-ubyte.gz", "t10k-images-idx3-ubyte")
        write("data/mnist/$name", "present")
    end
    for path in ("t10k-labels-idx1-ubyte", "cifar/train.rec", "cifar/test.rec")
        write(path, path)
    end
    pack("t10k-labels-idx1-ubyte.gz", "t10k-labels-idx1-ubyte")
    asked = serving("site") do
        for _ in 1:2
            paths = mx.get_mnist_ubyte()
            @test read(paths[:train_label], String) == read(paths[:test_data], String) == "present"
            @test read(paths[:test_label], String) == "t10k-labels-idx1-ubyte"
        end
        @test_throws "404" mx.get_cifar10()
        write("site/cifar10.zip", "not an archive")
        @test_throws "expected an archive" mx.get_cifar10()
        @test isempty(readdir("data/cifar10"))
        rm("site/cifar10.zip")
        pack("cifar10.zip", "cifar")
        @test read(mx.get_cifar10()[:train], String) == "cifar/train.rec"
        @test read(mx.get_cifar10()[:test], String) == "cifar/test.rec"
    end
    @test asked == ["t10k-labels-idx1-ubyte.gz"; fill("cifar10.zip", 3)]
end
