"The folder of data sets: that in the variable `MOXIE_DATA_DIR`, or else the package's `data`."
get_data_dir() = get(ENV, "MOXIE_DATA_DIR", joinpath(dirname(@__DIR__), "data"))

"""
Download an archive from `site`, or from the variable `MOXIE_DATA_URL`, and move each of the paths
out of it. They are relative to `folder`, and appear there only when complete.
"""
function download_files(site::String, archive::String, folder::String, paths::Vector{String})
    url = string(rstrip(get(ENV, "MOXIE_DATA_URL", site), '/'), '/', archive)
    @info "Downloading $url to $folder"
    mktempdir(mkpath(folder)) do scratch
        packed = Downloads.download(url, joinpath(scratch, archive))
        success(`$(p7zip()) x -y -o$scratch -- $packed`) ||
            error("$url: expected an archive, found something that cannot be unpacked")
        for path in paths
            isfile(scratch, path) || error("$url: expected $path in the archive, found none")
            mkpath(dirname(joinpath(folder, path)))
            mv(joinpath(scratch, path), joinpath(folder, path); force=true)
        end
    end
end

"""
    mx.get_mnist_ubyte()

The paths of MNIST's files by `:train_data`, `:train_label`, `:test_data` and `:test_label`. Those
that are not in the folder `mnist` of [`get_data_dir`](@ref), plain or as `.gz`, are downloaded.
"""
function get_mnist_ubyte()
    folder = abspath(get_data_dir(), "mnist")
    function locate(name)
        path = joinpath(folder, name)
        isfile(path) && return path
        isfile("$path.gz") && return "$path.gz"
        download_files("https://ossci-datasets.s3.amazonaws.com/mnist", "$name.gz", folder, [name])
        return path
    end
    return Dict(Symbol(part, kind) => locate("$stem-$file-ubyte")
                for (part, stem) in (:train_ => "train", :test_ => "t10k")
                for (kind, file) in (:data => "images-idx3", :label => "labels-idx1"))
end

"""
    mx.get_cifar10()

The paths of CIFAR-10's record files by `:train` and `:test`, which are downloaded unless they are
in the folder `cifar10/cifar` of [`get_data_dir`](@ref). `:mean` is where a provider may keep their
mean.
"""
function get_cifar10()
    folder = abspath(get_data_dir(), "cifar10")
    paths = ["cifar/train.rec", "cifar/test.rec"]
    all(path -> isfile(folder, path), paths) ||
        download_files("https://data.mxnet.io/mxnet/data", "cifar10.zip", folder, paths)
    return Dict(zip((:train, :test, :mean), joinpath.(folder, [paths; "cifar/cifar_mean.bin"])))
end
